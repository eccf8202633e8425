"""The switches of a second layer's training, from the paper's procedure to ours."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Training:
    """How a second layer is trained.

    Attributes:
        penalty: lambda, or None to choose it. An L1 penalty is in the target's unit.
        rounds: the most rounds of feedback. Round 0 has none.
        seed: for the landmarks of the corrections.
        sparse: the Laplace prior; else ridge.
        all_features: use every task's features in place of the first layer's outputs.
        on_latents: fit on the latents, which start as the truth (Eq. 4 and footnote 2), and not on
            the first layer's outputs.
        choose_round: keep the round that is best on held-out images, and not the last.
        position_bases: let an output about the whole image tilt and bend a map, not only shift it.
        free_own_output: leave the target's own module unpenalised, unless a kernel machine stands
            in for it.
        drop_links: if `sparse`, drop a link if that costs under one standard error.
    """

    penalty: float | None
    rounds: int
    seed: int
    sparse: bool = True
    all_features: bool = False
    on_latents: bool = False
    choose_round: bool = True
    position_bases: bool = True
    free_own_output: bool = True
    drop_links: bool = True
