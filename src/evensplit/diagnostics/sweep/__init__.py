"""Which ratio can the data afford?"""
