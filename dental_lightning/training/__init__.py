"""LightningModules, data modules, callbacks and the commands that run them."""
