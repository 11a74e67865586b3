"""Detects entities: things such as patients that span several rows, so a model can
memorise them.
"""
