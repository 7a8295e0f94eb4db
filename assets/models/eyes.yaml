# The eye locator behind `surveil detect --eyes`, saved as analysis/eyes.npz. The other sets' points are model-labelled.
task: eyes
faces:
  - {labels: train/faces/lfw.json}
  - {labels: train/faces/web.json}
augmentation: {roll: 5, degraded: 0.15}
positives: 25000
negatives: 40000
levels: [{size: 48}, {size: 96}, {size: 128}, {size: 128, shrinkage: 0.3}, {size: 128, shrinkage: 0.3}]
