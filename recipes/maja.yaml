# The defaults of --architecture maja: the UH-MAJA-KD system, for Spanish.
architecture: maja
model_name_or_path: google-bert/bert-base-multilingual-uncased
learning_rate: 3e-3
weight_decay: 0
max_grad_norm: 0
warmup_steps: 0
per_device_train_batch_size: 8
num_train_epochs: 16
eval_steps: 0.2
save_steps: 0.2
