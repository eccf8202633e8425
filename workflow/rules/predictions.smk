rule predict_shard:
    """A share of the photos to label. Its folder is no output, so a rerun does only new photos."""
    input:
        model=rules.joint_model.output.receipt,
        clock=clock(recipes.predict_shard, step("predictions/{batch}")),
    output:
        receipt=step("predictions/{batch}"),
    log:
        log("predictions/{batch}"),
    wildcard_constraints:
        name=DATASETS,
        batch=SHARD_PATTERN,
    conda:
        environment
    threads: threads(needs.predict_shard)
    resources:
        mem_mb=memory(needs.predict_shard),
        backbones=lambda w: len(backbone(w)),
    params:
        recipe=recipe(recipes.predict_shard),
        model=model_folder,
        folder=lambda w: fill(result(".prediction_shards/{batch}"), w)[0],
    script:
        "../scripts/predict_shard.py"


rule predictions:
    """All shards' pictures and tables in one folder."""
    input:
        receipts=prediction_receipts,
        clock=clock(recipes.predictions, step("all_predictions")),
    output:
        folder=directory(result("predictions")),
        receipt=step("all_predictions"),
    log:
        log("all_predictions"),
    wildcard_constraints:
        name=DATASETS,
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.model),
    params:
        recipe=recipe(recipes.predictions),
        shards=lambda w: fill(result(".prediction_shards"), w)[0],
    script:
        "../scripts/predictions.py"
