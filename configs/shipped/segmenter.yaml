# The model that `predict` uses, on 3D-IOSSeg.
model:
  class_path: dental_lightning.training.segmentation.Segmentation
  init_args:
    backbone:
      class_path: dental_lightning.nn.archnet.ArchNet
    optimiser: muon
    learning_rate: 2.0e-3
    warmup: 0.02
data:
  init_args:
    batch_size: 2
    variants: 40
    # Model-labelled corrections, where the published labels count on past an extraction.
    renumber:
      009_L: {35: 36, 36: 37, 45: 46, 46: 47}
      009_U: {15: 16, 16: 17, 17: 18, 25: 26, 26: 27, 27: 28}
      051_U: {25: 26, 26: 27}
      068_L: {35: 36, 36: 37, 44: 46, 45: 47, 46: 48}
      069_L: {35: 36, 36: 37, 45: 46, 46: 47}
      078_U: {14: 13, 24: 23}
      091_L: {45: 46, 46: 47}
    augmentation: {turn: 10, tilt: 7, scale: [0.9, 1.1], stretch: [0.94, 1.06], mirror: true}
trainer:
  max_epochs: 6
  gradient_clip_val: 1.0
