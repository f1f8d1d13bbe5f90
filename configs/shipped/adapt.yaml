# Fine-tunes the shipped model on a handful of your own labelled scans.
model:
  class_path: dental_lightning.training.segmentation.Segmentation
  init_args:
    backbone:
      class_path: dental_lightning.nn.archnet.ArchNet
    weights: shipped
    optimiser: muon
    learning_rate: 2.0e-4
    warmup: 0.05
data:
  init_args:
    batch_size: 2
    test_fraction: 0.0
    # Harder jaws keep it from forgetting the cases that a handful of scans lacks.
    variants: 12
    augmentation: {turn: 10, tilt: 7, scale: [0.9, 1.1], stretch: [0.94, 1.06], mirror: true}
trainer:
  max_epochs: 3
  gradient_clip_val: 1.0
