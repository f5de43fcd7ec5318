name: gitbrain-tool-results
version: 1.0.0
description: Adds what gitbrain knows of a file, a command or an error to the result of the tool that met it.
provides_hooks:
  - transform_tool_result
