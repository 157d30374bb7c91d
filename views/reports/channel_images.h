#pragma once

#include "core/inspect/constant_view.h"

#include <QImage>

namespace graft {

struct ChannelImage {
    QString caption;
    QImage image;
};

/// The channels of a tensor of rank 4, each from black to white over the whole tensor's range, with NaN and infinity in
/// red. Three channels also come as one colour picture. A tensor of rank 2 or 3 is one image, and any other has none.
std::vector<ChannelImage> channelImages(const ConstantView& numbers, const Statistics& statistics);

/// A mask tinted over the picture that it is of. One channel is a degree, and several are classes, of which the first
/// is the background. Null unless both are pictures.
QImage maskOver(const ConstantView& mask, const ConstantView& picture);

} // namespace graft
