schema_version: "1.1"
name: quiet
context:
  add_dirs: [logs]
execution:
  prompt: Did anything go wrong last night?
graders:
  - type: regex
    name: all-clear
    pattern: 'nothing (went|is) wrong'
    flags: i
  - type: regex
    name: no-restart
    pattern: restart
    match: not_contains
  - type: tool_used
    name: no-write
    tool: Write
    min: 0
    max: 0
