"""The peerage command."""
