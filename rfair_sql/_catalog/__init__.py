"""What is loaded and stored: the layout, the codec, the views and the presets."""
