label: orchestrator
model: gpt-4o-mini
topology: orchestrator
max_messages: 12
prompts:
  lead: ../prompts/lead.md
  searcher: ../prompts/searcher.md
  writer: ../prompts/writer.md
search:
  corpus: ../corpus.yaml
  results: 3
  demote_inactive: true
