from gitbrain.cli.launch import run

run()
