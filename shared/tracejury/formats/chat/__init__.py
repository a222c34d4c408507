"""Chat messages in any vendor's format: `reading` finds them, `turns` makes steps and turns of them."""
