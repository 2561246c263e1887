"""What the spans of upstream's conventions, OpenInference, OpenLLMetry and the frameworks themselves mean."""
