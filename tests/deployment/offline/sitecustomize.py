"""On PYTHONPATH, this makes Python refuse and record every attempt to use the network."""

import os
import sys

EVENTS = {"socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"}


def refuse(event, arguments):
    if event in EVENTS:
        with open(os.environ["NETWORK_LOG"], "a") as log:
            print(event, arguments, file=log)
        raise OSError("The network is off in this test.")


sys.addaudithook(refuse)
