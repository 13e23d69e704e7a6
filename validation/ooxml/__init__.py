"""A Word file as a signed package. Nothing here renders."""
