"""What commands share when they act at the Console: showing a plan, waiting for approval, and calling a tool."""
