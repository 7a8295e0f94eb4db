# The recipe of the shipped `default` model. docs/default-model.md describes the data that these paths name.
faces:
  - {labels: train/faces/lfw.json}
  - {labels: train/faces/web.json}
  - {labels: train/faces/wider.json, hard: {occlusion: [2]}}
  - {labels: train/faces/fairface.json}
  - {labels: train/faces/masked.json, occlusion: lower}
  - {labels: extra/sunglasses/annotations.json, occlusion: upper}
backgrounds: [train/backgrounds, extra/backgrounds]
scenes: [train/scenes/annotations.json, extra/scenes/annotations.json, extra/sunglasses/annotations.json]
scales_per_octave: 3
derived_step: 3
augmentation: {roll: 8}
yaws: [-33, 33]
positives: 120000
negatives: 50000
mined_pictures: 7800
candidates: 6
levels:  # a false-positive goal of 0 is never met, so each level has its full size
  - {size: 20, depth: 2, shrinkage: 0.8, detection: 0.99, false_positive: 0}
  - {size: 32, depth: 2, shrinkage: 0.8, detection: 0.99, false_positive: 0}
  - {size: 64, depth: 2, shrinkage: 0.8, detection: 0.99, false_positive: 0}
  - {size: 20, detection: 0.995, false_positive: 0}
  - {size: 40, detection: 0.995, false_positive: 0}
  - {size: 80, detection: 0.995, false_positive: 0}
  - {size: 128, detection: 0.995, false_positive: 0}
  - {size: 224, detection: 0.995, false_positive: 0}
refit: true
derived:
  - {occlusion: lower, yaws: [-55, 55], share: 0.5, own: 0.8, prior: 0.8, detection: [0.87, 0.91, 0.9, 0.97, 0.98, 0.99]}
  - {occlusion: upper, yaws: [-70, 70], roll: 18, share: 0.5, own: 1, prior: 2, detection: [0.86, 0.93, 0.93, 0.99]}
  - {yaw: 35, yaws: [33, 90], axes: [1.0, 0.7, 0.35], roll: 11, sunglasses: 0.25, share: 0.5, own: 0.8, prior: 1, detection: [0.85, 0.91, 0.92, 0.97, 0.99]}
  - {yaw: -35, yaws: [-90, -33], axes: [1.0, 0.7, 0.35], roll: 11, sunglasses: 0.25, share: 0.5, own: 0.8, prior: 1, detection: [0.85, 0.91, 0.92, 0.97, 0.99]}
verifier: {rounds: 6, steps: 12000, tiles: 200000}
