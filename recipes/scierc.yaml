# SciERC: sentences of scientific abstracts.
architecture: joint
model_name_or_path: FacebookAI/roberta-base
num_train_epochs: 10
