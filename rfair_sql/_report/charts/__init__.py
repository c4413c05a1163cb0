"""Altair charts. Nothing else imports Altair."""
