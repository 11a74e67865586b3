"""Is this split sound?"""
