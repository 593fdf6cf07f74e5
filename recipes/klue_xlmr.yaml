# KLUE-RE on XLM-R base, in a run short enough for a CPU.
dataset_name: klue/klue
dataset_config_name: re
model_name_or_path: FacebookAI/xlm-roberta-base
output_dir: outputs/klue_xlmr
marker_style: typed_punctuation_korean
frozen_layers: 3
early_exits: false
hidden_dropout: 0
loss: cross_entropy
label_smoothing_factor: 0.1
learning_rate: 7e-5
head_learning_rate: 5e-4
num_train_epochs: 2
warmup_steps: 0.05
calibrate: true
