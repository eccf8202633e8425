backbone: backbone
backbone_side: 168
backbone_cascade_side: 84
unaries: {words: 6, rounds: 60, cells: 4000, steps: 200}
segments: {count: 16, supersegments: 6}
scenes: {atoms: 8}
detection: {components: 1, rounds: 1, steps: 100}
cascade: {rounds: 1}
datasets:
  demo: {count: 48}
