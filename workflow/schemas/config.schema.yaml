# Written by scripts/write_reference.py, from holistic/settings.py and holistic/config/schema.py.
$defs:
  CascadeEntry:
    additionalProperties: false
    properties:
      depth:
        anyOf:
        - {pattern: '^[A-Za-z0-9][A-Za-z0-9_-]*$', type: string}
        - {type: 'null'}
        default: null
        description: the data set of the depth task
        title: Depth
      event:
        anyOf:
        - {pattern: '^[A-Za-z0-9][A-Za-z0-9_-]*$', type: string}
        - {type: 'null'}
        default: null
        description: the data set of the event task
        title: Event
      objects:
        anyOf:
        - {pattern: '^[A-Za-z0-9][A-Za-z0-9_-]*$', type: string}
        - {type: 'null'}
        default: null
        description: the data set that trains the event module's detectors
        title: Objects
      saliency:
        anyOf:
        - {pattern: '^[A-Za-z0-9][A-Za-z0-9_-]*$', type: string}
        - {type: 'null'}
        default: null
        description: the data set of the saliency task
        title: Saliency
      scene:
        anyOf:
        - {pattern: '^[A-Za-z0-9][A-Za-z0-9_-]*$', type: string}
        - {type: 'null'}
        default: null
        description: the data set of the scene task
        title: Scene
      settings: {$ref: '#/$defs/Settings'}
    title: CascadeEntry
    type: object
  CascadeFolds:
    additionalProperties: false
    properties:
      depth: {default: 2, description: folds of the depth task, minimum: 2, title: Depth, type: integer}
      event: {default: 4, description: folds of the event task, minimum: 2, title: Event, type: integer}
      saliency: {default: 2, description: folds of the saliency task, minimum: 2, title: Saliency, type: integer}
      scene: {default: 4, description: folds of the scene task, minimum: 2, title: Scene, type: integer}
    title: CascadeFolds
    type: object
  CascadeSettings:
    additionalProperties: false
    properties:
      folds: {$ref: '#/$defs/CascadeFolds'}
      lambda:
        anyOf:
        - {exclusiveMinimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: the Laplace prior's weight; null chooses it
        title: Lambda
      objects:
        default: [boat, horse, person, car]
        description: the classes that the event module counts
        items: {type: string}
        title: Objects
        type: array
      rounds: {default: 10, description: the most rounds of feedback, maximum: 10, minimum: 0, title: Rounds, type: integer}
    title: CascadeSettings
    type: object
  CrfSettings:
    additionalProperties: false
    properties:
      area_power: {default: 1.0, description: a region's unary weighs its area to this power, maximum: 1, minimum: 0, title: Area Power, type: number}
      balance: {default: 0.7, description: 'as `unaries.balance`, for the loss', maximum: 1, minimum: 0, title: Balance, type: number}
      class_l2: {default: 100.0, description: the L2 penalty on per-class offsets, exclusiveMinimum: 0, title: Class L2, type: number}
      counts:
        default: tree
        description: counting numbers; `ones` is the paper's
        enum: [tree, ones]
        title: Counts
        type: string
      decode:
        default: marginal
        description: or `map`
        enum: [marginal, map]
        title: Decode
        type: string
      epsilon: {default: 1.0, description: the temperature, exclusiveMinimum: 0, title: Epsilon, type: number}
      l2: {default: 1.0, description: the L2 penalty on shared weights, exclusiveMinimum: 0, title: L2, type: number}
      link_segments: {default: false, description: link presence to segments as well as to super-segments, title: Link Segments, type: boolean}
      loss: {$ref: '#/$defs/LossWeights'}
      loyalty:
        anyOf:
        - {minimum: 0, type: number}
        - {const: auto, type: string}
        - {type: 'null'}
        default: auto
        description: "`auto` lets beliefs shift the pixels' probabilities; a number makes pixels keep their segment's label that firmly, and null without exception"
        title: Loyalty
      tau:
        anyOf:
        - {minimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: the cost of a class that a scene never shows; null learns it
        title: Tau
    title: CrfSettings
    type: object
  DatasetEntry:
    additionalProperties: false
    properties:
      annotations:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: the only annotation file of its format to read
        title: Annotations
      boxes:
        anyOf:
        - {minLength: 1, type: string}
        - items: {minLength: 1, type: string}
          minItems: 1
          type: array
        - {type: 'null'}
        default: null
        description: a CSV file of boxes
        title: Boxes
      classes:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: the class list, or `cityscapes`
        title: Classes
      count:
        anyOf:
        - {ge: 24, type: integer}
        - {type: 'null'}
        default: null
        description: 'for `demo`: how many scenes'
        title: Count
      depth:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: the folder of depth images
        title: Depth
      depth_scale:
        anyOf:
        - {exclusiveMinimum: 0, type: number}
        - {type: 'null'}
        default: null
        description: metres a stored unit of depth
        title: Depth Scale
      empty:
        anyOf:
        - enum: [background, marked, skip]
          type: string
        - {type: 'null'}
        default: null
        description: 'photos without shapes: all `background`, only those `marked` as done, or to `skip`'
        title: Empty
      format:
        anyOf:
        - enum: [class_folders, coco, cvat, demo, folders, isat, label_studio, labelme, make3d, mask_files, msrc, run_lengths, scene8, supervisely, via, voc, yolo]
          type: string
        - {type: 'null'}
        default: null
        description: the layout of its files
        title: Format
      ground_truth:
        anyOf:
        - enum: [original, clean]
          type: string
        - {type: 'null'}
        default: null
        description: for `msrc`
        title: Ground Truth
      ignore:
        anyOf:
        - items: {type: string}
          type: array
        - {type: 'null'}
        default: null
        description: classes to leave out
        title: Ignore
      image_names:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: the names of photos, such as `*_sat`
        title: Image Names
      images:
        anyOf:
        - {minLength: 1, type: string}
        - items: {minLength: 1, type: string}
          minItems: 1
          type: array
        - {type: 'null'}
        default: null
        description: the folder of photos, or several; `*` is any folder
        title: Images
      label_frame:
        anyOf:
        - enum: [stored, upright]
          type: string
        - {type: 'null'}
        default: null
        description: whether labels on photos that EXIF turns lie on the `stored` pixels, or `upright`
        title: Label Frame
      line_width:
        anyOf:
        - {ge: 1, le: 1000, type: integer}
        - {type: 'null'}
        default: null
        description: in pixels, for lines and points
        title: Line Width
      mask_names:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: the names of masks, such as `*_labelIds` or `*.png`
        title: Mask Names
      mask_values:
        anyOf:
        - enum: [classes, instances]
          type: string
        - {type: 'null'}
        default: null
        description: whether the values of masks are `classes`, or number the `instances` of one
        title: Mask Values
      masks:
        anyOf:
        - {minLength: 1, type: string}
        - items: {minLength: 1, type: string}
          minItems: 1
          type: array
        - {type: 'null'}
        default: null
        description: the folder of masks, or one for each folder of photos
        title: Masks
      merge:
        anyOf:
        - additionalProperties:
            items: {type: string}
            minItems: 1
            type: array
          type: object
        - {type: 'null'}
        default: null
        description: new classes, each with the classes that it joins
        title: Merge
      objects:
        anyOf:
        - items: {type: string}
          type: array
        - {type: 'null'}
        default: null
        description: the classes that get detectors
        title: Objects
      path:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: its folder; by default `<data_dir>/<name>`
        title: Path
      points:
        anyOf:
        - {minLength: 1, type: string}
        - items: {minLength: 1, type: string}
          minItems: 1
          type: array
        - {type: 'null'}
        default: null
        description: a CSV file of clicks
        title: Points
      predict:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: the folder that the target `<name>_predictions` labels
        title: Predict
      prediction_shards: {default: 8, description: how many jobs share that folder, maximum: 10000, minimum: 1, title: Prediction Shards, type: integer}
      prefer:
        anyOf:
        - items: {minLength: 1, type: string}
          type: array
        - {type: 'null'}
        default: null
        description: the files, folders or formats that count where several label one photo
        title: Prefer
      recorded_folds:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: the folds that `init` dealt
        title: Recorded Folds
      run_order:
        anyOf:
        - enum: [columns, rows]
          type: string
        - {type: 'null'}
        default: null
        description: 'for `run_lengths`: whether runs follow `columns` or `rows`'
        title: Run Order
      saliency:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: the folder of saliency masks
        title: Saliency
      scenes:
        anyOf:
        - {minLength: 1, type: string}
        - items: {minLength: 1, type: string}
          minItems: 1
          type: array
        - {type: 'null'}
        default: null
        description: a CSV file of scene types
        title: Scenes
      settings: {$ref: '#/$defs/Settings'}
      sources:
        default: []
        description: what the target `<name>_download` fetches
        items: {$ref: '#/$defs/Source'}
        title: Sources
        type: array
      splits:
        anyOf:
        - {minLength: 1, type: string}
        - items: {minLength: 1, type: string}
          minItems: 1
          type: array
        - {type: 'null'}
        default: null
        description: a CSV file of splits, folds or groups
        title: Splits
      tags:
        anyOf:
        - {minLength: 1, type: string}
        - items: {minLength: 1, type: string}
          minItems: 1
          type: array
        - {type: 'null'}
        default: null
        description: a CSV file of the classes in each photo
        title: Tags
      test_on:
        anyOf:
        - enum: [test, val]
          type: string
        - {type: 'null'}
        default: null
        description: 'for `voc`: the list that is scored'
        title: Test On
      unpainted:
        anyOf:
        - enum: [background, ignore]
          type: string
        - {type: 'null'}
        default: null
        description: whether unpainted pixels are `background`, or to `ignore`
        title: Unpainted
      year:
        anyOf:
        - {ge: 2007, le: 2012, type: integer}
        - {type: 'null'}
        default: null
        description: for `voc`
        title: Year
    title: DatasetEntry
    type: object
  DetailSettings:
    additionalProperties: false
    properties:
      scale:
        anyOf:
        - {exclusiveMinimum: 0, le: 1, type: number}
        - {type: 'null'}
        default: null
        description: the dense head shrinks photos by this factor; null chooses a scale or a side
        title: Scale
      side:
        anyOf:
        - {ge: 64, type: integer}
        - {type: 'null'}
        default: null
        description: or else it shrinks them to this long side
        title: Side
      steps:
        anyOf:
        - {ge: 0, type: integer}
        - {type: 'null'}
        default: null
        description: its training steps; null chooses them, and 0 leaves the head out
        title: Steps
    title: DetailSettings
    type: object
  DetectionSettings:
    additionalProperties: false
    properties:
      candidates: {default: 12, description: box variables an image, minimum: 1, title: Candidates, type: integer}
      components: {default: 3, description: components in a class's mixture of part models, minimum: 1, title: Components, type: integer}
      cost: {default: 0.01, description: the latent SVM's C, exclusiveMinimum: 0, title: Cost, type: number}
      propose: {default: true, description: whether regions of the unary are box candidates too, title: Propose, type: boolean}
      rounds: {default: 2, description: passes of latent SVM; cluttered photos need 4, minimum: 1, title: Rounds, type: integer}
      steps: {default: 1500, description: training steps of the deep box network, minimum: 1, title: Steps, type: integer}
    title: DetectionSettings
    type: object
  LossWeights:
    additionalProperties: false
    properties:
      detection: {default: 1.0, description: the weight of boxes, minimum: 0, title: Detection, type: number}
      presence: {default: 1.0, description: the weight of class presence, minimum: 0, title: Presence, type: number}
      scene: {default: 1.0, description: the weight of the scene type, minimum: 0, title: Scene, type: number}
      segmentation: {default: 1.0, description: the weight of segments and super-segments in the loss, minimum: 0, title: Segmentation, type: number}
    title: LossWeights
    type: object
  RowSettings:
    additionalProperties: false
    properties:
      box_classes:
        default: []
        description: a row with boxes of only so many classes, such as `classes=10`
        items: {minimum: 1, type: integer}
        title: Box Classes
        type: array
      context_boxes: {default: false, description: '`as_written` takes context-rescored boxes, as the paper does on VOC', title: Context Boxes, type: boolean}
      taus:
        default: []
        description: a table row for each fixed tau, such as `tau=20`
        items: {minimum: 0, type: number}
        title: Taus
        type: array
    title: RowSettings
    type: object
  SceneSettings:
    additionalProperties: false
    properties:
      atoms: {default: 1024, description: the size of the SIFT dictionary, minimum: 8, title: Atoms, type: integer}
      cost: {default: 10.0, description: the SVM's C, exclusiveMinimum: 0, title: Cost, type: number}
    title: SceneSettings
    type: object
  SegmentSettings:
    additionalProperties: false
    properties:
      count: {default: 65, description: segments an image, maximum: 255, minimum: 1, title: Count, type: integer}
      evidence_weight: {default: 20.0, description: how much class probabilities count beside colour in merging, minimum: 0, title: Evidence Weight, type: number}
      supersegments: {default: 19, description: super-segments an image, maximum: 255, minimum: 1, title: Supersegments, type: integer}
    title: SegmentSettings
    type: object
  Settings:
    additionalProperties: false
    description: All that one data set or cascade can set for itself.
    properties:
      ablations: {default: false, description: also build the papers' other rows and figures; on for the packaged data sets, title: Ablations, type: boolean}
      cascade: {$ref: '#/$defs/CascadeSettings'}
      crf: {$ref: '#/$defs/CrfSettings'}
      detail: {$ref: '#/$defs/DetailSettings'}
      detection: {$ref: '#/$defs/DetectionSettings'}
      folds: {default: 4, description: for a data set with no split or folds of its own, minimum: 2, title: Folds, type: integer}
      label_budgets:
        default: [clicks, scribbles, boxes, few_masks, few_masks+unlabelled, few_masks+tags, few_masks+boxes, suggested_masks+unlabelled]
        description: the rows of the target `<name>_labels`
        items:
          enum: [clicks, scribbles, boxes, few_masks, few_masks+unlabelled, few_masks+tags, few_masks+boxes, suggested_masks+unlabelled]
          type: string
        minItems: 1
        title: Label Budgets
        type: array
      label_draws: {default: 3, description: how often that target draws each row's few masks, minimum: 1, title: Label Draws, type: integer}
      learning_curve:
        default: [20, 50, 100]
        description: training set sizes of the target `<name>_learning_curve`
        items: {minimum: 8, type: integer}
        title: Learning Curve
        type: array
      likeness: {default: 0.8, description: pictures that correlate more count as copies, maximum: 0.999, minimum: 0.3, title: Likeness, type: number}
      rows: {$ref: '#/$defs/RowSettings'}
      scenes: {$ref: '#/$defs/SceneSettings'}
      seed: {default: 0, description: the seed of every random choice, title: Seed, type: integer}
      segments: {$ref: '#/$defs/SegmentSettings'}
      shard_size: {default: 500, description: about how many photos one job reads; it changes no result, minimum: 1, title: Shard Size, type: integer}
      side: {default: 320, description: the long side of a photo's overview; answers are at full size, maximum: 1024, minimum: 64, title: Side, type: integer}
      sweep:
        default: {}
        description: see [Sweeps](#sweeps)
        patternProperties:
          ^(crf\..+|cascade\.(lambda|rounds))$:
            items: {}
            minItems: 1
            type: array
        title: Sweep
        type: object
      teach_by_crf: {default: true, description: whether the CRF's beliefs improve the guesses for weak labels, title: Teach By Crf, type: boolean}
      unaries: {$ref: '#/$defs/UnarySettings'}
      unlabelled: {default: 0, description: the most unlabelled photos to learn from, maximum: 2000, minimum: 0, title: Unlabelled, type: integer}
    title: Settings
    type: object
  Source:
    additionalProperties: false
    properties:
      checksum:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: such as `sha256:...`
        title: Checksum
      into:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: the subfolder to unpack it into
        title: Into
      only:
        anyOf:
        - {minLength: 1, type: string}
        - {type: 'null'}
        default: null
        description: a pattern of the files to take
        title: Only
      url: {description: where to fetch an archive, minLength: 1, title: Url, type: string}
    required: [url]
    title: Source
    type: object
  UnarySettings:
    additionalProperties: false
    properties:
      balance: {default: 0.5, description: '0 weighs pixels alike, 1 classes alike', maximum: 1, minimum: 0, title: Balance, type: number}
      cells: {default: 60000, description: TextonBoost's training points, minimum: 1, title: Cells, type: integer}
      region_penalty: {default: 1.0, description: the ridge of the region classifier, exclusiveMinimum: 0, title: Region Penalty, type: number}
      rounds: {default: 2500, description: TextonBoost's stumps, minimum: 1, title: Rounds, type: integer}
      steps: {default: 1500, description: training steps of the deep pixel classifier, minimum: 1, title: Steps, type: integer}
      words: {default: 96, description: TextonBoost's words for each descriptor, maximum: 1024, minimum: 2, title: Words, type: integer}
    title: UnarySettings
    type: object
$schema: https://json-schema.org/draft/2020-12/schema
additionalProperties: false
description: The user's overlay on the packaged defaults. docs/config.md explains each key.
properties:
  ablations: {default: false, description: also build the papers' other rows and figures; on for the packaged data sets, title: Ablations, type: boolean}
  backbone: {default: facebook/dinov2-small, description: a hub name or local folder of a vision transformer with safetensors weights, minLength: 1, title: Backbone, type: string}
  backbone_cascade_side: {default: 280, description: the side of its square input in cascades, maximum: 1024, minimum: 28, title: Backbone Cascade Side, type: integer}
  backbone_precision:
    default: int8
    description: of DINOv2's matrix products on a processor; or `float32`
    enum: [int8, float32]
    title: Backbone Precision
    type: string
  backbone_revision: {default: main, description: the model records the commit that this resolves to, minLength: 1, title: Backbone Revision, type: string}
  backbone_side: {default: 448, description: the long side of the backbone's input, maximum: 1024, minimum: 28, title: Backbone Side, type: integer}
  cascade: {$ref: '#/$defs/CascadeSettings'}
  cascades:
    default: {}
    description: cascades by name
    patternProperties:
      ^[A-Za-z0-9][A-Za-z0-9_-]*$: {$ref: '#/$defs/CascadeEntry'}
    title: Cascades
    type: object
  crf: {$ref: '#/$defs/CrfSettings'}
  data_dir: {default: data, description: a data set's `path` defaults to `<data_dir>/<name>`, minLength: 1, title: Data Dir, type: string}
  datasets:
    default: {}
    description: data sets by name
    patternProperties:
      ^[A-Za-z0-9][A-Za-z0-9_-]*$: {$ref: '#/$defs/DatasetEntry'}
    title: Datasets
    type: object
  detail: {$ref: '#/$defs/DetailSettings'}
  detection: {$ref: '#/$defs/DetectionSettings'}
  evaluate_on:
    default: test
    description: '`validation` scores the `val` images, or a quarter of the training images, and writes under `validation/`'
    enum: [test, validation]
    title: Evaluate On
    type: string
  features:
    default: classic
    description: hand-crafted features, or `deep` for a frozen backbone
    enum: [classic, deep]
    title: Features
    type: string
  folds: {default: 4, description: for a data set with no split or folds of its own, minimum: 2, title: Folds, type: integer}
  label_budgets:
    default: [clicks, scribbles, boxes, few_masks, few_masks+unlabelled, few_masks+tags, few_masks+boxes, suggested_masks+unlabelled]
    description: the rows of the target `<name>_labels`
    items:
      enum: [clicks, scribbles, boxes, few_masks, few_masks+unlabelled, few_masks+tags, few_masks+boxes, suggested_masks+unlabelled]
      type: string
    minItems: 1
    title: Label Budgets
    type: array
  label_draws: {default: 3, description: how often that target draws each row's few masks, minimum: 1, title: Label Draws, type: integer}
  learning_curve:
    default: [20, 50, 100]
    description: training set sizes of the target `<name>_learning_curve`
    items: {minimum: 8, type: integer}
    title: Learning Curve
    type: array
  likeness: {default: 0.8, description: pictures that correlate more count as copies, maximum: 0.999, minimum: 0.3, title: Likeness, type: number}
  results_dir: {default: results, description: where everything is written, minLength: 1, pattern: '^[^{}]*$', title: Results Dir, type: string}
  rows: {$ref: '#/$defs/RowSettings'}
  scenes: {$ref: '#/$defs/SceneSettings'}
  seed: {default: 0, description: the seed of every random choice, title: Seed, type: integer}
  segments: {$ref: '#/$defs/SegmentSettings'}
  shard_size: {default: 500, description: about how many photos one job reads; it changes no result, minimum: 1, title: Shard Size, type: integer}
  side: {default: 320, description: the long side of a photo's overview; answers are at full size, maximum: 1024, minimum: 64, title: Side, type: integer}
  sweep:
    default: {}
    description: see [Sweeps](#sweeps)
    patternProperties:
      ^(crf\..+|cascade\.(lambda|rounds))$:
        items: {}
        minItems: 1
        type: array
    title: Sweep
    type: object
  teach_by_crf: {default: true, description: whether the CRF's beliefs improve the guesses for weak labels, title: Teach By Crf, type: boolean}
  unaries: {$ref: '#/$defs/UnarySettings'}
  unlabelled: {default: 0, description: the most unlabelled photos to learn from, maximum: 2000, minimum: 0, title: Unlabelled, type: integer}
title: Config
type: object
