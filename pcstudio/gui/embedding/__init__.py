"""The map of the objects' embeddings."""

from PySide6.QtWidgets import QWidget

from pcstudio.gui.studio import Studio


def install(studio: Studio) -> None:
    """Adds the Embedding dock and its export. Their code loads on first use."""

    def build() -> QWidget:
        from pcstudio.gui.embedding.panel import EmbeddingPanel

        panel = EmbeddingPanel(studio)
        dock.tools = panel.tools
        return panel

    def export() -> None:
        from pcstudio.gui.embedding.exports import export_embeddings

        export_embeddings(studio)

    dock = studio.add_dock("Embedding", "mdi6.chart-scatter-plot", build, share=0.34)
    studio.menus.add_export("Embeddings as NPZ…", export, enabled=lambda: bool(studio.workspace.entries))
