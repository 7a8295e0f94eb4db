# The detector of Bouges et al.: region covariance, LogitBoost and plain levels, with McCascades derived from it.
faces:
  - {labels: train/faces/lfw.json}
  - {labels: train/faces/web.json}
  - {labels: train/faces/wider.json, hard: {occlusion: [1, 2], blur: [2], atypical_pose: [1]}}
  - {labels: train/faces/fairface.json}
  - {labels: train/faces/masked.json, occlusion: lower}
backgrounds: [train/backgrounds]
scenes: [train/scenes/annotations.json]
family: covariance
nested: false
fill: 0.76
yaws: [-25, 25]
augmentation: {roll: 4, degraded: 0.15}
positives: 20000
negatives: 10000
mined_pictures: 2500
scored_pictures: 400
candidates: 48
levels:
  - &level {least: 8, size: 400, detection: 0.998, false_positive: 0.5, measured_on: training, shrinkage: 1}
  - {<<: *level, least: 14}
  - {<<: *level, least: 25}
  - {<<: *level, least: 40}
  - {<<: *level, least: 50}
  - {<<: *level, least: 60}
  - {<<: *level, least: 70}
  - {<<: *level, least: 80}
  - {<<: *level, least: 90}
  - {<<: *level, least: 100}
  - {<<: *level, least: 110}
  - {<<: *level, least: 120}
derived:
  - {occlusion: lower, posterior: boost, detection: &goals [0.98, 0.98, 0.98, 0.99, 0.99, 0.99, 0.99, 0.99, 0.99, 0.99, 0.99, 0.99]}
  - {occlusion: upper, posterior: boost, detection: *goals}
  - {yaw: 40, yaws: [30, 60], posterior: boost, detection: *goals}
  - {yaw: -40, yaws: [-60, -30], posterior: boost, detection: *goals}
