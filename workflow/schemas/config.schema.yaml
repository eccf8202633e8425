$schema: https://json-schema.org/draft/2020-12/schema
description: The user's overlay on the packaged defaults. docs/config.md explains each key.

$defs:
  count: &count {type: integer, minimum: 1}
  positive: &positive {type: number, exclusiveMinimum: 0}
  weight: &weight {type: number, minimum: 0}
  share: &share {type: number, minimum: 0, maximum: 1}
  text: &text {type: string, minLength: 1}
  names: &names {type: array, items: {type: [string, integer]}}
  name: &name {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_-]*$"}
  section: &section {type: object, additionalProperties: false}
  folds: &folds {type: integer, minimum: 2}
  regions: &regions {type: integer, minimum: 1, maximum: 255}
  settings: &settings
    <<: *section
    properties: &tunable
      seed: {type: integer}
      shard_size: *count
      side: {type: integer, minimum: 64, maximum: 1024}
      folds: *folds
      likeness: {type: number, minimum: 0.3, maximum: 0.999}
      unaries:
        <<: *section
        properties:
          words: {type: integer, minimum: 2, maximum: 1024}
          rounds: *count
          cells: *count
          region_penalty: *positive
          steps: *count
          balance: *share
      segments:
        <<: *section
        properties: {count: *regions, supersegments: *regions, evidence_weight: *weight}
      scenes:
        <<: *section
        properties: {atoms: {type: integer, minimum: 8}, cost: *positive}
      detection:
        <<: *section
        properties:
          components: *count
          rounds: *count
          cost: *positive
          steps: *count
          candidates: *count
          propose: {type: boolean}
      crf:
        <<: *section
        properties:
          tau: {type: [number, "null"], minimum: 0}
          epsilon: *positive
          counts: {enum: [tree, ones]}
          decode: {enum: [map, marginal]}
          l2: *positive
          class_l2: *positive
          balance: *share
          area_power: *share
          link_segments: {type: boolean}
          loss:
            <<: *section
            properties: {segmentation: *weight, presence: *weight, scene: *weight, detection: *weight}
          loyalty: {type: [number, "null"], minimum: 0}
      rows:
        <<: *section
        properties:
          taus: {type: array, items: *weight}
          box_classes: {type: array, items: *count}
      cascade:
        <<: *section
        properties:
          lambda: {type: [number, "null"], exclusiveMinimum: 0}
          rounds: {type: integer, minimum: 0, maximum: 10}
          folds:
            <<: *section
            properties: {event: *folds, depth: *folds, scene: *folds, saliency: *folds}
          objects: *names
      learning_curve: {type: array, items: {type: integer, minimum: 8}}
      sweep:
        type: object
        propertyNames: {pattern: "^(crf\\..+|cascade\\.(lambda|rounds))$"}
        additionalProperties: {type: array, minItems: 1}

<<: *section
properties:
  <<: *tunable
  features: {enum: [classic, deep]}
  data_dir: *text
  results_dir: *text
  evaluate_on: {enum: [test, validation]}
  backbone: *text
  backbone_revision: *text
  backbone_side: {type: integer, minimum: 28, maximum: 1024}
  backbone_cascade_side: {type: integer, minimum: 28, maximum: 1024}
  datasets:
    type: object
    propertyNames: *name
    additionalProperties:
      <<: *section
      properties:
        format: {enum: [class_folders, coco, demo, folders, labelme, make3d, msrc, scene8, voc, yolo]}
        path: *text
        images: *text
        masks: *text
        annotations: *text
        classes: *text
        splits: *text
        recorded_folds: *text
        scenes: *text
        boxes: *text
        saliency: *text
        depth: *text
        depth_scale: *positive
        unpainted: {enum: [background, ignore]}
        merge: {type: object, additionalProperties: {<<: *names, minItems: 1}}
        ignore: *names
        objects: *names
        ground_truth: {enum: [original, clean]}
        year: {type: integer, minimum: 2007, maximum: 2012}
        test_on: {enum: [test, val]}
        count: {type: integer, minimum: 24}
        settings: *settings
        sources:
          type: array
          items:
            <<: *section
            required: [url]
            properties: {url: *text, checksum: *text, into: *text, only: *text}
  cascades:
    type: object
    propertyNames: *name
    additionalProperties:
      <<: *section
      properties: {event: *name, depth: *name, scene: *name, saliency: *name, objects: *name, settings: *settings}
