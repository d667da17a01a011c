"""What the commands `backup`, `restore`, `rotate-key` and `doctor` do."""
