rule object_counter:
    """Part models for the classes that the event module counts, from no copy of a scored image."""
    input:
        unpack(task_checks),
        classes=lambda w: fill(
            rules.classes.output.classes, w, name=project.cascades[w.name]["objects"]
        ),
        objects_checks=of_objects(rules.describe.output.checks),
        samples=of_objects(rules.describe.output.samples),
        clock=clock(recipes.object_counter, step("object_detector")),
    output:
        roles=step("object_roles"),
        counter=step("object_detector"),
    log:
        log("object_counter"),
    wildcard_constraints:
        name=CASCADES,
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.object_counter),
    params:
        recipe=recipe(recipes.object_counter),
    script:
        "../scripts/object_counter.py"


rule object_counts:
    """How many of those objects each image shows."""
    input:
        samples=lambda w: fill(rules.task_features.output.samples, w, name=w.dataset),
        counter=rules.object_counter.output.counter,
        clock=clock(recipes.object_counts, step("object_counts/{dataset}/{shard}")),
    output:
        counts=step("object_counts/{dataset}/{shard}"),
    log:
        log("object_counts/{dataset}/{shard}"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.object_counts),
    params:
        recipe=recipe(recipes.object_counts),
    script:
        "../scripts/object_counts.py"


rule first_layer:
    """One target's split, the modules with their held-out outputs, and the baselines."""
    input:
        unpack(first_layer_inputs),
        clock=clock(recipes.first_layer, step("{task}/{split}/modules")),
    output:
        roles=step("{task}/{split}/roles"),
        modules=step("{task}/{split}/modules"),
        stacking=step("{task}/{split}/stacking"),
        outcomes=step("{task}/{split}/baseline_outcomes"),
    log:
        log("{task}/{split}/first_layer"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.layer),
    params:
        recipe=recipe(recipes.first_layer),
    script:
        "../scripts/first_layer.py"


rule second_layer:
    """One row's second layer for one target and split, and its outcomes."""
    input:
        unpack(target_inputs),
        task_roles=rules.first_layer.output.roles,
        modules=rules.first_layer.output.modules,
        stacking=rules.first_layer.output.stacking,
        clock=clock(recipes.second_layer, step("{task}/{split}/stack/{row}")),
    output:
        stack=step("{task}/{split}/stack/{row}"),
        outcomes=step("{task}/{split}/outcomes/{row}"),
    log:
        log("{task}/{split}/second_layer/{row}"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.layer),
    params:
        recipe=recipe(recipes.second_layer),
    script:
        "../scripts/second_layer.py"


rule cascade_study:
    """A group of extra rows for one target and split, each with a first layer of its own."""
    input:
        unpack(first_layer_inputs),
        clock=clock(recipes.cascade_study, step("{task}/{split}/{study}_outcomes")),
    output:
        stacks=step("{task}/{split}/{study}_stacks"),
        outcomes=step("{task}/{split}/{study}_outcomes"),
    log:
        log("{task}/{split}/{study}"),
    wildcard_constraints:
        study="controls|as_written|ladder|labels",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.layer),
    params:
        recipe=recipe(recipes.cascade_study),
    script:
        "../scripts/cascade_study.py"


rule task_head:
    """The dense head of depth or saliency for one split, and its outcomes."""
    input:
        unpack(target_inputs),
        task_roles=rules.first_layer.output.roles,
        clock=clock(recipes.task_head, step("{task}/{split}/head")),
    output:
        head=step("{task}/{split}/head"),
        outcomes=step("{task}/{split}/head_outcomes"),
    log:
        log("{task}/{split}/task_head"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.task_head),
    params:
        recipe=recipe(recipes.task_head),
    script:
        "../scripts/task_head.py"


rule cascade_model:
    """As `joint_model`, with a sparse cascade with feedback for each target."""
    input:
        backbone=backbone,
        counter=counter,
        modules=of_saved_tasks(rules.first_layer.output.modules),
        stacks=of_saved_tasks(rules.second_layer.output.stack),
        heads=of_saved_tasks(rules.task_head.output.head, project.dense_tasks),
        clock=clock(recipes.cascade_model, step("model")),
    output:
        receipt=step("model"),
    log:
        log("model"),
    wildcard_constraints:
        name=CASCADES,
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory(needs.model),
    params:
        recipe=recipe(recipes.cascade_model),
        folder=model_folder,
    script:
        "../scripts/cascade_model.py"
