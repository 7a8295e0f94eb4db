# The detector of Ruiz-del-Solar and Verschae: look-up tables over rectangle features, then over the modified census
# transform, in nested levels, with the coarse-to-fine search.
faces:
  - {labels: train/faces/lfw.json}
  - {labels: train/faces/web.json}
  - {labels: train/faces/wider.json, hard: {occlusion: [2], atypical_pose: [1]}}
  - {labels: train/faces/fairface.json}
backgrounds: [train/backgrounds]
scenes: [train/scenes/annotations.json]
family: lookups
fill: 0.76
augmentation: {roll: 5, degraded: 0.2}
positives: 60000
negatives: 30000
mined_pictures: 2000
scored_pictures: 600
candidates: 300
search: {spacing: 3, levels: 3, detection: 0.97}
levels:
  - {size: 8, features: rectangles, detection: 0.997, false_positive: 0, shrinkage: 1}
  - {size: 16, features: rectangles, detection: 0.997, false_positive: 0, shrinkage: 1}
  - {size: 32, features: rectangles, detection: 0.995, false_positive: 0, shrinkage: 0.8}
  - {size: 32, features: modified_census, false_positive: 0}
  - {size: 64, features: modified_census, false_positive: 0}
  - {size: 96, features: modified_census, false_positive: 0}
  - {size: 128, features: modified_census, false_positive: 0}
