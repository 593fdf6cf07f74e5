# The defaults of --architecture joint: entities and relations from one encoder pass.
architecture: joint
learning_rate: 6e-5
head_learning_rate: 1e-3
per_device_train_batch_size: 16
num_train_epochs: 15
head_dropout: 0.15
mask_share: 0.15
eval_steps: 0.2
save_steps: 0.2
