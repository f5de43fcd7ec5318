from gitbrain.cli.main import run

run()
