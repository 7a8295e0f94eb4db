# The eye locator behind `surveil detect --eyes`, saved as analysis/eyes.npz. The other sets' points are model-labelled.
task: eyes
faces:
  - {labels: train/faces/web.json}
  - {labels: train/faces/lfw.json}
augmentation: {roll: 5, degraded: 0.08}
positives: 30000
negatives: 40000
levels: [{size: 64}, {size: 160, shrinkage: 0.3}, {size: 256, shrinkage: 0.25}, {size: 320, shrinkage: 0.2}]
