label: solo
model: gpt-4o-mini
topology: solo
max_messages: 12
prompts:
  researcher: ../prompts/researcher.md
search:
  corpus: ../corpus.yaml
  results: 3
  demote_inactive: true
