"""Who may use which account and tool: the gate sequence, and the settings that it reads."""
