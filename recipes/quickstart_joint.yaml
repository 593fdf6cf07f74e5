# A small extractor on the bundled English documents.
dataset_name: sample
architecture: joint
model_name_or_path: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
output_dir: outputs/quickstart_joint
num_train_epochs: 8
eval_steps: 0.5
save_steps: 0.5
