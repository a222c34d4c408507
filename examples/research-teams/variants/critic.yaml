label: critic
model: gpt-4o-mini
topology: critic
max_messages: 12
prompts:
  lead: ../prompts/lead.md
  searcher: ../prompts/searcher.md
  writer: ../prompts/writer.md
  critic: ../prompts/critic.md
  reviser: ../prompts/reviser.md
search:
  corpus: ../corpus.yaml
  results: 3
  demote_inactive: true
