label: pipeline
model: gpt-4o-mini
topology: pipeline
max_messages: 12
prompts:
  planner: ../prompts/planner.md
  searcher: ../prompts/searcher.md
  writer: ../prompts/writer.md
search:
  corpus: ../corpus.yaml
  results: 3
  demote_inactive: true
