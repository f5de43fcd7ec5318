"""Have a fork server start a process, and stand in for that process until it ends.

As a script it takes the server's address and gitbrain's arguments. The wrappers around `_signal` and `_socket`
would double the time that it takes.
"""

import _signal
import _socket
import marshal
import os
import struct
import sys

# A server answers with the id of the process, and later with its exit status.
NUMBER = struct.Struct("i")


def call(address, function, arguments, environment, on_start=lambda pid: None):
    """Run MODULE:NAME in a fork, with this process's folder and standard streams. Returns its exit status."""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.connect(address)
        connection.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("3i", 0, 1, 2))])
        connection.sendall(marshal.dumps((function, arguments, dict(environment), os.getcwd())))
        on_start(_receive(connection))
        return _receive(connection)
    finally:
        connection.close()


def _receive(connection):
    return NUMBER.unpack(connection.recv(NUMBER.size, _socket.MSG_WAITALL))[0]


def _pass_signals_to(pid):
    for number in (_signal.SIGINT, _signal.SIGTERM):
        _signal.signal(number, lambda number, _: os.kill(pid, number))


if __name__ == "__main__":
    status = call(sys.argv[1], "support.forks:console_script", sys.argv[2:], os.environ, _pass_signals_to)
    os._exit(status if status >= 0 else 128 - status)
