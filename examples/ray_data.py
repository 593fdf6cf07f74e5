"""Find the triples in a Parquet corpus on Ray Data: `python examples/ray_data.py MODEL CORPUS OUTPUT_DIR`."""

import json
from argparse import ArgumentParser

import pyarrow as pa
import ray

import klue_re

BATCH = 256  # documents


class Extract:
    """A worker. Ray starts another in place of one that dies, and gives it the unfinished batches."""

    def __init__(self, model: str) -> None:
        self.model = klue_re.load(model)

    def __call__(self, batch: pa.Table) -> pa.Table:
        documents = self.model.predict(batch)
        # As JSON, these have one type in every file, even in one where nothing was found.
        found = {
            name: pa.array([json.dumps(one[name], ensure_ascii=False) for one in documents], pa.large_string())
            for name in ("entities", "relations")
        }
        found["given_entities"] = pa.array(["given_entities" in one for one in documents])
        return pa.table(dict(zip(batch.column_names, batch.columns, strict=True)) | found)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a name on the Hub, or a folder that every machine can read")
    parser.add_argument("corpus", help="a Parquet file or a folder of them, with the columns id and text")
    parser.add_argument("output_dir", help="a new folder")
    parser.add_argument("--workers", type=int, help="the most to start (default: as many as there is room for)")
    parser.add_argument("--gpus", type=float, default=0, help="for each worker")
    parser.add_argument("--rows_per_file", type=int, default=100_000, help="the least, in all but the last file")
    args = parser.parse_args()

    ray.data.DataContext.get_current().execution_options.preserve_order = True
    # Ray's own blocks hold up to 128 MB: hours of work that one worker would do alone, and lose if it died.
    ray.data.read_parquet(args.corpus).repartition(target_num_rows_per_block=BATCH).map_batches(
        Extract,
        fn_constructor_args=[args.model],
        batch_format="pyarrow",
        batch_size=BATCH,
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=args.workers),
        num_cpus=1,
        num_gpus=args.gpus,
    ).write_parquet(args.output_dir, mode="error", min_rows_per_file=args.rows_per_file)


if __name__ == "__main__":
    main()
