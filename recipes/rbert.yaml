# The prize-winning system's RBERT model, as one run. Its score is not measured.
dataset_name: klue/klue
dataset_config_name: re
model_name_or_path: klue/roberta-large
output_dir: outputs/rbert
architecture: rbert
marker_style: typed_marker
pair_prefix: pair
optimizer: adamp
learning_rate: 5e-5
head_learning_rate: 5e-5
attention_dropout: 0.1
per_device_train_batch_size: 40
num_train_epochs: 5
focal_gamma: 1
lr_scheduler_type: cosine
warmup_steps: 500
metric_for_best_model: loss
