"""Chat messages in any vendor's format: `formats` reads them, `turns` makes steps and turns of them."""
