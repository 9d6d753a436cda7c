from limpet.anchors.stepwise import stepwise_search as planned_search  # noqa
