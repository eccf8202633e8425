rule joint_model:
    """The full model as a self-contained folder."""
    input:
        classes=rules.classes.output.classes,
        backbone=when(deep, rules.backbone.output.backbone),
        vocabulary=when(classic, of_saved_split(rules.vocabulary.output.vocabulary)),
        region_classifiers=when(classic, of_saved_split(rules.region_classifier.output.classifiers)),
        stackers=when(classic, of_saved_split(rules.stacker.output.stackers)),
        dictionary=when(classic, of_saved_split(rules.scene_dictionary.output.dictionary)),
        pixel_classifiers=of_saved_split(rules.pixel_classifier.output.classifiers),
        detector=when(has_objects, of_saved_split(rules.detector.output.detector)),
        segmenter=of_saved_split(rules.segmenter.output.segmenter),
        scene_classifiers=of_saved_split(rules.scene_classifier.output.classifiers),
        rescorers=of_saved_split(rules.rescorer.output.rescorers),
        model=of_saved_split(rules.crf.output.model),
    output:
        model=directory(result("model")),
    log:
        log_of(result("model")),
    wildcard_constraints:
        name="|".join(project.datasets),
    conda:
        ENVIRONMENT
    params:
        stage=stage("joint_model", "side", deep=["backbone_side"], more=model_context),
    script:
        "../scripts/joint_model.py"


rule cascade_model:
    """A sparse cascade with feedback for each target, as a self-contained folder."""
    input:
        backbone=when(deep, rules.backbone.output.backbone),
        detector=when(counts_objects, rules.object_detector.output.detector),
        modules=saved_tasks(rules.first_layer.output.modules),
        stacks=saved_tasks(rules.second_layer.output.stack),
    output:
        model=directory(result("model")),
    log:
        log_of(result("model")),
    wildcard_constraints:
        name="|".join(project.cascades),
    conda:
        ENVIRONMENT
    params:
        stage=stage("cascade_model", "side", deep=["backbone_cascade_side"], more=model_context),
    script:
        "../scripts/cascade_model.py"
