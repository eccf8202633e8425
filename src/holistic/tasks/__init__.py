"""The event, depth, scene and saliency tasks, as modules for the cascade."""
