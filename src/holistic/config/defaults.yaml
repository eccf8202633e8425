# The public data sets and the papers' cascades. holistic/settings.py holds the other defaults.
datasets:
  demo:
    format: demo
    count: 96
    settings: &small
      ablations: true
      unaries: {words: 24, rounds: 150, cells: 10000, steps: 300}
      segments: {count: 24, supersegments: 9}
      scenes: {atoms: 64}
      detection: {components: 1, steps: 300}
      rows: {taus: [20]}
  msrc:
    format: msrc
    settings: &msrc
      ablations: true
      rows: {taus: [1, 3, 20], box_classes: [2, 10]}
    sources:
      - url: http://download.microsoft.com/download/3/3/9/339D8A24-47D7-412F-A1E8-1A415BC48A15/msrc_objcategimagedatabase_v2.zip
        checksum: md5:8fcd292c7f1e69f91a2ef513746bd52c
      - url: http://jamie.shotton.org/work/data/TextonBoostSplits.zip
        checksum: md5:4d392500f08030b410f6d8c521b9f4c3
        into: TextonBoostSplits
  msrc_clean:
    format: msrc
    ground_truth: clean
    settings: *msrc
  voc2007:
    format: voc
    year: 2007
    test_on: test
    settings: &voc
      ablations: true
      side: 448
      segments: {count: 49, supersegments: 32}
      detection: {rounds: 4}
      crf: {balance: 1}
      rows: {context_boxes: true}
    sources:
      - url: https://thor.robots.ox.ac.uk/pascal/VOC/voc2007/VOCtrainval_06-Nov-2007.tar
        checksum: sha256:7d8cd951101b0957ddfd7a530bdc8a94f06121cfc1e511bb5937e973020c7508
      - url: https://thor.robots.ox.ac.uk/pascal/VOC/voc2007/VOCtest_06-Nov-2007.tar
        checksum: sha256:6836888e2e01dca84577a849d339fa4f73e1e4f135d312430c4856b5609b4892
  voc2010:
    format: voc
    year: 2010
    test_on: val
    settings: *voc
    sources:
      - url: https://thor.robots.ox.ac.uk/pascal/VOC/voc2010/VOCtrainval_03-May-2010.tar
        checksum: sha256:1af4189cbe44323ab212bff7afbc7d0f55a267cc191eb3aac911037887e5c7d4
  scene8:
    format: scene8
    sources:
      - url: https://people.csail.mit.edu/torralba/code/spatialenvelope/spatial_envelope_256x256_static_8outdoorcategories.zip
  uiuc_sports:
    format: class_folders
    sources:
      - url: https://vision.stanford.edu/lijiali/event_dataset/event_dataset.rar
  sports8:
    format: class_folders
  make3d:
    format: make3d
    sources:
      - {url: "http://cs.stanford.edu/group/reconstruction3d/Train400Img.tar.gz", into: Train400Img}
      - url: http://cs.stanford.edu/group/reconstruction3d/Train400Depth.tgz
  nyu500:
    format: folders
    images: images
    depth: depth
    depth_scale: 0.001
    splits: folds.csv
  achanta:
    format: folders
    images: images
    saliency: binarymasks
    sources:
      - {url: "https://ivrl.epfl.ch/wp-content/uploads/2018/08/binarymasks.zip", into: binarymasks}
      - url: https://mftp.mmcheng.net/Data/MSRA-B.zip
        checksum: sha256:1c82ee25d81284922c1d3bd7be971d1010999bb7a85b6fefc5d3246ee07937d8
        into: images
        only: "*.jpg"
  ecssd:
    format: folders
    images: images
    saliency: ground_truth_mask
    sources:
      - url: https://www.cse.cuhk.edu.hk/leojia/projects/hsaliency/data/ECSSD/images.zip
        checksum: sha256:7d5dce1a21c6d82e2f9617c00ad7eae2de5ded9320e8c59a01b4c731d210ea47
      - url: https://www.cse.cuhk.edu.hk/leojia/projects/hsaliency/data/ECSSD/ground_truth_mask.zip
        checksum: sha256:dc0a9f11f2adee2737d95b28f9567a0a5de33f78743447c097ceb4d42f281a31

cascades:
  demo_cascade: {event: demo, depth: demo, scene: demo, saliency: demo, objects: demo, settings: *small}
  ccm: {event: uiuc_sports, depth: make3d, scene: scene8, saliency: achanta, objects: voc2010, settings: &paper {ablations: true}}
  ccm_alt: {event: sports8, depth: nyu500, scene: scene8, saliency: ecssd, objects: voc2007, settings: *paper}
