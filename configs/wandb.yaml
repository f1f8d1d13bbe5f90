# Add after any config to send its settings, curves and pictures to W&B.
# The pictures show patients' scans.
trainer:
  logger:
    class_path: lightning.pytorch.loggers.WandbLogger
    init_args: {project: dental-lightning}
