from evensplit.inputs.frames import Input, as_partitions

__all__ = ["Input", "as_partitions"]
