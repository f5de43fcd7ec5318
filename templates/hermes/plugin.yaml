name: gitbrain
version: 1.0.0
description: Per-project memory, kept as Markdown in git
