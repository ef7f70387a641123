# Slips that agents put right. One becomes an issue when a second case shows it. Commit this file.
- fingerprint: 6eba33d5f6f6ff5c
  case: draft-1
  seen_in: 587da36819
- fingerprint: 6eba33d5f6f6ff5c
  case: draft-1
  seen_in: d70b3e89ae
- fingerprint: 6eba33d5f6f6ff5c
  case: draft-1
  seen_in: df027c89ed
- fingerprint: 6eba33d5f6f6ff5c
  case: RENAMED
  seen_in: b3b7f2ea72
