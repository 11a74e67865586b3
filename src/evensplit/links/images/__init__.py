"""Finds duplicate and near-duplicate images, from a fingerprint ("sketch") made once per image."""
